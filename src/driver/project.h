// The project file: the nearest cinch.toml in or above the root file's folder.
//
// Reports: project-file.
#pragma once

#include "base/context.h"

typedef struct {
    const char *path; // Null where there is no such file.
    bool is_broken;   // An error in it was reported.
    bool has_monomorph_budget;
    uint32_t monomorph_budget;
} Project;

// `folder` is empty or ends in a slash.
Project project_read(Context *context, const char *folder);
