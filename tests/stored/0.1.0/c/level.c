#include "level.h"

int level(void) {
    return LEVEL;
}
