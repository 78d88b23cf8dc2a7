// Stands in for Git for Windows, since Wine has neither bash nor a PowerShell that works. It hands the line to cmd and,
// like any shell, reads the output until nobody holds the pipe.

#include <stdio.h>
#include <stdlib.h>

int main(void) {
  const char *line = getenv("HORON_COMMAND");
  FILE *output = line ? _popen(line, "r") : NULL;
  if (!output) return 128;
  for (int byte; (byte = getc(output)) != EOF; fflush(stdout)) putchar(byte);
  return _pclose(output);
}
