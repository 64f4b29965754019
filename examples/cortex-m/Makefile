# The demo on QEMU's MPS2 board with a Cortex-M4, printing through semihosting.
# Debian: gcc-arm-none-eabi picolibc-arm-none-eabi qemu-system-arm
MEMORY = __flash=0 __flash_size=512k __ram=0x20000000 __ram_size=128k __stack_size=16k

run: digits.elf
	qemu-system-arm -machine mps2-an386 -display none -monitor none -serial none -nic none \
	    -chardev stdio,id=console -semihosting-config enable=on,chardev=console -kernel $<

digits.elf: ../digits/main.c digits.o
	arm-none-eabi-gcc -mcpu=cortex-m4 -mfloat-abi=hard -Os -I. $^ -lm -o $@ \
	    --specs=picolibc.specs --oslib=semihost --crt0=semihost $(MEMORY:%=-Wl,--defsym=%)

digits.o: ../digits/digits.pb
	ingot compile $< --target thumbv7em-none-eabihf --cpu cortex-m4 -o $@
