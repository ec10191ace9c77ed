// A second opinion: cvc5 solves a certificate's queries again.
//
// Reports: bad-certificate, recheck-failed.
#pragma once

#include "base/diag.h"

typedef struct {
    const char *solver; // Null if none was asked.
    uint32_t queries, confirmed;
} Recheck;

// Reports an error unless every query is confirmed. `name` is what to call the certificate.
Recheck recheck_certificate(Diags *diags, const char *name, Text certificate);
