// Preloaded into a program, this notes which of its functions run. Each gets a breakpoint that removes itself, so the
// program keeps its speed and its view of the processor, which an emulator would change.
//
// RECORDED_PROGRAM names the program; any other is left alone. RECORD names a file of entries, sorted by address.

#define _GNU_SOURCE
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <ucontext.h>
#include <unistd.h>

enum { BREAKPOINT = 0xcc };

struct entry {
  uint32_t address;
  uint32_t has_run;
};

static struct entry *entries;
static size_t count;
static uint8_t *base;
static uint8_t *first_bytes;

static int by_address(const void *address, const void *entry) {
  return *(const uint32_t *)address - ((const struct entry *)entry)->address;
}

static void on_breakpoint(int signal, siginfo_t *info, void *context) {
  greg_t *next = &((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
  uint32_t address = (uint8_t *)--*next - base;
  struct entry *entry = bsearch(&address, entries, count, sizeof *entries, by_address);
  if (!entry) abort();
  entry->has_run = 1;
  base[address] = first_bytes[entry - entries];
}

__attribute__((constructor)) static void set_breakpoints(void) {
  struct stat own, wanted, record;
  const char *program = getenv("RECORDED_PROGRAM");
  if (!program || stat(program, &wanted) || stat("/proc/self/exe", &own) || own.st_ino != wanted.st_ino) return;

  int file = open(getenv("RECORD"), O_RDWR);
  if (file < 0 || fstat(file, &record)) abort();
  entries = mmap(NULL, record.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  count = record.st_size / sizeof *entries;
  first_bytes = malloc(count);
  base = (uint8_t *)_r_debug.r_map->l_addr;

  uint32_t start = entries[0].address & -getpagesize();
  if (mprotect(base + start, entries[count - 1].address + 1 - start, PROT_READ | PROT_WRITE | PROT_EXEC)) abort();
  sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_breakpoint, .sa_flags = SA_SIGINFO}, NULL);
  for (size_t index = 0; index < count; index++) {
    first_bytes[index] = base[entries[index].address];
    base[entries[index].address] = BREAKPOINT;
  }
}
