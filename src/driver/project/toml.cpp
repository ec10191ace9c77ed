#include "driver/project/toml.h"

#define TOML_EXCEPTIONS 0
#define TOML_ENABLE_FORMATTERS 0
// Some malformed documents fail the parser's own assertions before it reports them.
#define TOML_ASSERT(condition) static_cast<void>(0)
#include <toml++/toml.h>

static TomlPlace place_of(toml::source_position position) {
    return {position.line, position.column};
}

static TomlKind kind_of(const toml::node &value) {
    if (value.is_table()) return TOML_TABLE;
    if (value.is_array()) return TOML_ARRAY;
    if (value.is_integer()) return TOML_INTEGER;
    return value.is_string() ? TOML_STRING : TOML_OTHER;
}

static bool visit_value(const std::string &table, const toml::key &key, const toml::node &value, bool is_item,
                        TomlVisitor visitor) {
    const std::string spelling(key.str());
    const TomlEntry entry = {table.c_str(),
                             spelling.c_str(),
                             place_of(key.source().begin),
                             place_of(key.source().end),
                             place_of(value.source().begin),
                             place_of(value.source().end),
                             kind_of(value),
                             value.is_integer() ? value.as_integer()->get() : 0,
                             value.is_string() ? value.as_string()->get().c_str() : nullptr,
                             is_item};
    return visitor.entry(visitor.user, &entry);
}

static void visit_table(const toml::table &table, const std::string &name, TomlVisitor visitor) {
    for (const auto &[key, value] : table) {
        if (!visit_value(name, key, value, false, visitor)) continue;
        if (value.is_table())
            visit_table(*value.as_table(), name + (name.empty() ? "" : ".") + std::string(key.str()),
                        visitor);
        if (value.is_array())
            for (const toml::node &item : *value.as_array())
                visit_value(name, key, item, true, visitor);
    }
}

void toml_visit(const char *text, size_t length, TomlVisitor visitor) {
    const toml::parse_result result = toml::parse(std::string_view(text, length));
    if (result)
        visit_table(result.table(), "", visitor);
    else
        visitor.error(visitor.user, place_of(result.error().source().begin),
                      std::string(result.error().description()).c_str());
}
