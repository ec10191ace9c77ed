// Places in a TOML document, as spans of its source.
#pragma once

#include "base/source.h"
#include "driver/project/toml.h"

Span toml_span(const Sources *sources, SourceId source, TomlPlace start, TomlPlace end);
