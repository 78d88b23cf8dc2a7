// Listens on the named pipe that it is given, as if another user had made it, and says how much its first client sent.
// Wine has one user, but lets it name any owner.

#include <windows.h>

#include <sddl.h>
#include <stdio.h>

int main(int count, char **arguments) {
  SECURITY_ATTRIBUTES attributes = {.nLength = sizeof attributes};
  const char *guests_own = "O:BGD:(A;;GA;;;WD)";
  ConvertStringSecurityDescriptorToSecurityDescriptorA(guests_own, 1, &attributes.lpSecurityDescriptor, NULL);
  HANDLE pipe = CreateNamedPipeA(arguments[count - 1], PIPE_ACCESS_DUPLEX, 0, 8, 4096, 4096, 0, &attributes);
  if (pipe == INVALID_HANDLE_VALUE) return 1;
  puts("listening");
  fflush(stdout);
  ConnectNamedPipe(pipe, NULL);
  char byte;
  DWORD length = 0;
  ReadFile(pipe, &byte, 1, &length, NULL);
  puts(length ? "got something" : "got nothing");
}
