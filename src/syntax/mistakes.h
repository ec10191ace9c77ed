// Advice for syntax errors that come from the habits of other languages, or from indentation.
#pragma once

#include "syntax/parser.h"

// Adds help to the error at the current token, if its line shows a known mistake.
// `cut_short` says that the error lies in what is missing from the line before that token.
void mistakes_advise(const Parser *p, Diag *diag, bool cut_short);

// Fails, if the line is a declaration as another language would write it.
bool mistakes_refuse_declaration(Parser *p);

// Whether the error at the current token suggests that other definitions were taken for part of this one.
bool mistakes_may_hide_definitions(const Parser *p);
