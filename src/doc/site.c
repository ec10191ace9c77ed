#include "doc/site.h"

#include "doc/figures.h"
#include "doc/html.h"
#include "doc/items.h"
#include "report/json.h"
#include "report/safety.h"
#include "syntax/comments.h"
#include "types/names.h"

#include <string.h>
#include <strings.h>

static const unsigned char STYLE[] = {
#embed "style.css"
};

static const unsigned char SEARCH[] = {
#embed "search.js"
};

#define SEARCH_FILE "cinch-search.js"

typedef struct {
    const Module *module;
    ItemList items;
    const char *file;
} Page;

// One name in the list of them all.
typedef struct {
    const Item *item;
    const Page *page;
} Entry;

typedef struct {
    Arena *arena;
    Program *program;
    SiteRequest request;
    Layouts *layouts;
    Vec(Page) pages;
    Vec(Entry) entries;
    Map addresses;        // Of types and signatures, by the place of their names.
    Map standard_pages;   // By name.
    Map facts;            // To a FactList, by Definition.id.
    const Module *module; // Of the page in hand.
    Buffer out;
    SiteFiles files;
} Site;

static const char *escaped(const Site *site, Symbol name) {
    return html_escape(site->arena, name->text);
}

static bool is_listed(const Site *site, const Page *page) {
    return !page->module->standard || site->request.lists_standard;
}

static const char *address_of(const Site *site, Entry entry) {
    return arena_format(site->arena, "%s#%s", entry.page->file, html_anchor(site->arena, entry.item->name));
}

static const char *find_type(void *user, const AstName *name) {
    Site *site = user;
    const Entity *entity = names_find(site->program->checker, site->module, SPACE_TYPES, name);
    if (!entity) return nullptr;
    if (entity->span.source)
        return map_get(&site->addresses, map_key_pair(entity->span.source, entity->span.start));
    // A built-in type has no declaration, but may have a module.
    const Page *page = map_get(&site->standard_pages, entity->name->id);
    return page ? page->file : nullptr;
}

// The frame

static const char PAGE_START[] = "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n";

static const char *page_end(Arena *arena, const char *file) {
    return arena_format(arena, "</html>\n<!-- Written by cinch doc as %s -->\n", html_escape(arena, file));
}

bool site_has_frame(Text page) {
    return has_prefix(page.bytes, PAGE_START)
           && strstr(page.bytes, "<nav>\n<a class=\"home\" href=\"index.html\">");
}

bool site_wrote_page(Arena *arena, const char *file, Text page) {
    return site_has_frame(page) && strstr(page.bytes, page_end(arena, file));
}

static void open_page(Site *site, const char *title) {
    site->out = (Buffer){.arena = site->arena};
    buffer_format(
        &site->out,
        "%s<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
        "<title>%s</title>\n<link rel=\"stylesheet\" href=\"style.css\">\n"
        "<script defer src=\"" SEARCH_FILE "\"></script>\n"
        "<nav>\n<a class=\"home\" href=\"index.html\">%s</a>\n<a href=\"all-names.html\">All names</a>\n",
        PAGE_START, html_escape(site->arena, title), html_escape(site->arena, site->request.title));
}

static void open_main(Site *site, const char *title) {
    buffer_format(&site->out, "</nav>\n<main>\n<h1>%s</h1>\n", html_escape(site->arena, title));
}

static void close_page(Site *site, const char *file) {
    buffer_format(&site->out, "</main>\n%s", page_end(site->arena, file));
    VEC_PUSH(site->arena, &site->files, (SiteFile){file, buffer_text(&site->out)});
}

// Modules

static void add_badge(Buffer *badges, const char *class, const char *text, const char *reason) {
    buffer_format(badges, "<li class=\"%s\" title=\"%s\">%s</li>", class, html_escape(badges->arena, reason),
                  html_escape(badges->arena, text));
}

static void add_claims(const Site *site, Buffer *badges, const Definition *definition) {
    if (definition->purpose == PURPOSE_PROOF) add_badge(badges, "checked", "proved", "by the compiler");
    if (definition->purpose == PURPOSE_ASSUMPTION) add_badge(badges, "assumed", "assumed", "taken on trust");
    if (definition->attributes.no_return.present) add_badge(badges, "", "no-return", "it never returns");
    if (definition->default_method) add_badge(badges, "", "has a default", "an instance may leave it out");
    const FactList *facts = map_get(&site->facts, definition->id);
    for (uint32_t i = 0; facts && i < facts->len; i++) {
        const Fact *fact = &facts->items[i];
        bool is_assumed = fact->basis == BASIS_ASSUMED;
        const char *text =
            arena_format(site->arena, "%s %s%s", is_assumed ? "assumed:" : "✓",
                         assertion_text(site->arena, &fact->assertion), fact->is_conditional ? " †" : "");
        add_badge(badges, is_assumed ? "assumed" : "checked", text, fact_explanation(site->arena, fact));
    }
}

static void write_item(Site *site, const Item *item) {
    Context *context = site->program->context;
    buffer_format(&site->out, "<section id=\"%s\">\n", html_anchor(site->arena, item->name));
    html_code(&site->out, context, item->code, (TypeLinks){site, find_type});
    html_comment(&site->out, comment_above(site->arena, context->sources, item->span));
    Buffer badges = {.arena = site->arena};
    if (item->is_private) add_badge(&badges, "", "private", "other modules cannot name it");
    if (item->definition) add_claims(site, &badges, item->definition);
    if (badges.len) buffer_format(&site->out, "<ul class=\"badges\">%s</ul>\n", badges.bytes);
    if (item->data) figure_layout(&site->out, site->program, site->layouts, item->data);
    if (item->container)
        figure_container(&site->out, context->sources, site->module->scope->ast, item->container);
    VEC_EACH (member, item->members)
        write_item(site, member);
    buffer_string(&site->out, "</section>\n");
}

static void write_contents(Site *site, ItemList items, bool types, const char *heading) {
    VEC_EACH (item, items) {
        if (item->is_type != types) continue;
        if (heading) buffer_format(&site->out, "<h2>%s</h2>\n", heading);
        heading = nullptr;
        buffer_format(&site->out, "<a href=\"#%s\">%s</a>\n", html_anchor(site->arena, item->name),
                      escaped(site, item->name));
    }
}

static void write_module(Site *site, const Page *page) {
    Context *context = site->program->context;
    const Module *module = site->module = page->module;
    open_page(site, module->name->text);
    write_contents(site, page->items, true, "Types");
    write_contents(site, page->items, false, "Values");
    open_main(site, module->name->text);
    html_comment(&site->out, comment_of_module(site->arena, context->sources, module->source));
    VEC_EACH (item, page->items)
        write_item(site, item);
    const char *instances = instances_of(site->program, module);
    if (*instances) {
        buffer_string(&site->out, "<h2>Instances</h2>\n");
        html_code(&site->out, context, instances, (TypeLinks){site, find_type});
    }
    if (strstr(site->out.bytes, " †</li>"))
        buffer_string(
            &site->out,
            "<p class=\"aside\">† Given the same of the functions and instances that are passed.</p>\n");
    close_page(site, page->file);
}

// Indexes

static void write_row(Site *site, const char *address, const char *name, const char *aside, Text comment) {
    buffer_format(&site->out, "<tr><td><a href=\"%s\"><code>%s</code></a>%s</td><td>",
                  html_escape(site->arena, address), name, aside);
    html_summary(&site->out, comment);
    buffer_string(&site->out, "</td></tr>\n");
}

static void write_modules(Site *site, bool standard, const char *heading) {
    bool any = false;
    VEC_EACH (page, site->pages) {
        const Module *module = page->module;
        if (module->standard != standard) continue;
        if (!any) buffer_format(&site->out, "<h2>%s</h2>\n<table class=\"index\">\n", heading);
        any = true;
        write_row(site, page->file, escaped(site, module->name), "",
                  comment_of_module(site->arena, site->program->context->sources, module->source));
    }
    if (any) buffer_string(&site->out, "</table>\n");
}

static void write_index(Site *site) {
    open_page(site, site->request.title);
    open_main(site, site->request.title);
    bool has_pages = false;
    VEC_EACH (page, site->pages)
        has_pages |= is_listed(site, page);
    if (!has_pages) buffer_string(&site->out, "<p>Nothing here is <code>pub</code>.</p>\n");
    write_modules(site, false, "Modules");
    write_modules(site, true, "The standard library");
    close_page(site, "index.html");
}

static int compare_entries(const void *first, const void *second) {
    const Entry *left = first, *right = second;
    int order = strcasecmp(left->item->name->text, right->item->name->text);
    if (!order) order = strcmp(left->item->name->text, right->item->name->text);
    return order ? order : (left->page > right->page) - (left->page < right->page);
}

static void write_names(Site *site) {
    VEC_SORT(site->entries, compare_entries);
    open_page(site, "All names");
    open_main(site, "All names");
    buffer_string(&site->out, "<table class=\"index\">\n");
    VEC_EACH (entry, site->entries)
        if (is_listed(site, entry->page))
            write_row(site, address_of(site, *entry), escaped(site, entry->item->name),
                      arena_format(site->arena, " <span class=\"aside\">%s</span>",
                                   escaped(site, entry->page->module->name)),
                      comment_above(site->arena, site->program->context->sources, entry->item->span));
    buffer_string(&site->out, "</table>\n");
    close_page(site, "all-names.html");
}

// The search's script, after a row for each name. It holds them itself, since a page from a disk can fetch
// nothing.
static void write_search(Site *site) {
    json_t *rows = json_array();
    VEC_EACH (entry, site->entries) {
        const Module *module = entry->page->module;
        const char *code = entry->item->code;
        const char *comment =
            comment_above(site->arena, site->program->context->sources, entry->item->span).bytes;
        const char *gap = strstr(comment, "\n\n");
        json_array_append_new(
            rows,
            json_pack(
                "[o, o, o, o, o, b]", json_text(entry->item->name->text), json_text(module->name->text),
                json_text(address_of(site, *entry)),
                json_text(entry->item->definition
                              ? code
                              : arena_format(site->arena, "%.*s", (int)strcspn(code, "\r\n"), code)),
                json_text(gap ? arena_format(site->arena, "%.*s", (int)(gap - comment), comment) : comment),
                module->standard));
    }
    char *names = json_dumps(rows, JSON_COMPACT | JSON_ENSURE_ASCII);
    const char *script =
        arena_format(site->arena, "const NAMES = %s;\n%.*s", names, (int)sizeof SEARCH, (const char *)SEARCH);
    VEC_PUSH(site->arena, &site->files, (SiteFile){SEARCH_FILE, text_of(script)});
    free(names);
    json_decref(rows);
}

// The whole

static int compare_pages(const void *first, const void *second) {
    const Module *left = ((const Page *)first)->module, *right = ((const Page *)second)->module;
    int order = strcmp(left->name->text, right->name->text);
    return order ? order : (int)left->standard - (int)right->standard;
}

static void enter_items(Site *site, const Page *page, ItemList items) {
    VEC_EACH (item, items) {
        Entry entry = {item, page};
        VEC_PUSH(site->arena, &site->entries, entry);
        if (item->is_type)
            map_put(site->arena, &site->addresses, map_key_pair(item->span.source, item->span.start),
                    address_of(site, entry));
        enter_items(site, page, item->members);
    }
}

static void gather(Site *site) {
    VEC_EACH (module, site->request.modules) {
        Page page = {*module, items_of(site->program, *module, site->request.shows_private)};
        if (page.items.len) VEC_PUSH(site->arena, &site->pages, page);
    }
    VEC_SORT(site->pages, compare_pages);
    VEC_EACH (page, site->pages) {
        // The library's pages take no name that the user may want, unless they were asked for and it is free.
        const Module *module = page->module;
        bool is_apart =
            !is_listed(site, page) || (page != site->pages.items && page[-1].module->name == module->name);
        page->file = arena_format(site->arena, "%s%s.html", is_apart ? "std." : "", module->name->text);
        if (module->standard) map_put(site->arena, &site->standard_pages, module->name->id, page);
        enter_items(site, page, page->items);
    }
    VEC_EACH (fact, site->request.facts) {
        if (fact->local) continue;
        uint32_t id = fact->definition->id;
        if (!map_get(&site->facts, id))
            map_put(site->arena, &site->facts, id, ARENA_NEW(site->arena, FactList));
        VEC_PUSH(site->arena, (FactList *)map_get(&site->facts, id), *fact);
    }
}

SiteFiles site_make(Program *program, SiteRequest request) {
    Arena *arena = program->context->arena;
    Site site = {arena, program, request, layouts_create(arena, program->types, program->target)};
    gather(&site);
    VEC_PUSH(arena, &site.files, (SiteFile){"style.css", {(const char *)STYLE, sizeof STYLE}});
    VEC_EACH (page, site.pages)
        write_module(&site, page);
    write_names(&site);
    write_search(&site);
    write_index(&site);
    return site.files;
}
