// conda-forge's jemalloc replaces `free` but not these two, so their blocks would come from glibc's
// heap and go back to jemalloc's. The AWS SDK calls the first; the loader of glibc before 2.25
// calls the second, for thread-local storage.

#include <malloc.h>

extern "C" {

void* aligned_alloc(size_t alignment, size_t size) noexcept { return memalign(alignment, size); }

void* __libc_memalign(size_t alignment, size_t size) noexcept { return memalign(alignment, size); }
}
