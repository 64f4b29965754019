# Debian: clang-19 lld-19 wasi-libc libclang-rt-19-dev-wasm32 nodejs
run: digits.wasm
	node --no-warnings --experimental-wasi-unstable-preview1 run.mjs $<

digits.wasm: ../digits/main.c digits.o
	clang-19 --target=wasm32-wasi -O2 -I. $^ -o $@

digits.o: ../digits/digits.pb
	ingot compile $< --target wasm32-wasi -o $@
