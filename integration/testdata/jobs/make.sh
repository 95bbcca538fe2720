# needs: gcc make
printf '#include <stdio.h>\nint main(void) { return puts("done") < 0; }\n' > main.c
printf 'main: main.o\n' > Makefile
make -s -j2 CC=gcc
./main
