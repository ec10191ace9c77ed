// Guiding the compiler by a profile.
//
// Reports: stale-profile.
#pragma once

#include "core/core.h"
#include "opt/profile.h"

// Gives each unchanged definition the heat of its hottest clone or lambda, by which the solver sets its
// effort on checks. Requires STAGE_GENERIC, and hash_definitions.
void guide_solver(CoreProgram *program, Profile *profile, double hot_threshold);

// Gives each function that the profile covers its usage, and each of that function's decisions its measured
// counts. They become the weights of a decision that has none written. Requires STAGE_FIRST_ORDER, not yet
// optimised.
void guide_by_profile(CoreProgram *program, const Profile *profile, double hot_threshold);
