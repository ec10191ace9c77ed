// A recorded profile: its hot and cold sets, and its costliest functions.
#pragma once

#include "opt/profile.h"

typedef struct {
    const char *folder;
    Profile profile; // Ranked by `threshold`.
    double threshold;
    uint32_t top; // How many functions to list.
} ProfileView;

void profile_report(Buffer *out, ProfileView view);
void profile_report_json(Buffer *out, ProfileView view);
