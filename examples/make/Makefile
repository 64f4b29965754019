read_digits: ../digits/main.c digits.o digits.h
	$(CC) $(CFLAGS) -I. $< digits.o -lm -o $@

# The depfile names every file that ingot read, such as a SavedModel's checkpoint.
digits.o digits.h &: ../digits/digits.pb
	ingot compile $< --feed image=batch,8,8,1 --fetch probabilities -o digits.o --depfile digits.d

-include digits.d
