#include "launcher.h"

int main(int argc, char **argv);

int nacre_program(int argc, char **argv) { return main(argc, argv); }
