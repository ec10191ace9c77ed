// The folder of recorded profiles: `_build/cinch/pgo`, or the one that CINCH_PROFILE_DIR names.
//
// Reports: bad-profile, no-profile.
#pragma once

#include "base/context.h"
#include "driver/options.h"
#include "opt/profile.h"

const char *profiles_folder(Arena *arena);
const char *profiles_folder_absolute(Arena *arena);

// The profiles in a folder, in order. None if there is no such folder.
StringList profiles_list(Context *context, const char *folder, Severity severity);

// What the sound profiles among `paths` hold. It is reported if there are no paths.
Profile profiles_read(Context *context, StringList paths, Severity severity);

// Adds each file to the one of its name in the folder, if all are sound. False if it reported an error.
bool profiles_merge(Context *context, StringList paths);

// False if it reported an error.
bool profiles_clear(Context *context);
