all: with_openmp with_pthreadpool

with_openmp: main.c openmp.c digits.o
	$(CC) $(CFLAGS) -fopenmp $^ -lm -o $@

with_pthreadpool: main.c pthreadpool.c digits.o
	$(CC) $(CFLAGS) $^ -lpthreadpool -lm -o $@

digits.o: ../digits/digits.pb
	ingot compile $< -o $@
