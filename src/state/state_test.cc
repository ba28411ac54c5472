#include <map>
#include <random>

#include "base/testing.h"
#include "state/state_store.h"
#include "storage/local_storage.h"
