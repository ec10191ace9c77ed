#include "lsp/client.h"

#include <string.h>

bool client_lists(const json_t *list, const char *word) {
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *item = json_string_value(json_array_get(list, i));
        if (item && strcmp(item, word) == 0) return true;
    }
    return false;
}

static const json_t *inner(const json_t *object, const char *first, const char *second) {
    return json_object_get(json_object_get(object, first), second);
}

Client client_read(const json_t *capabilities) {
    if (!capabilities)
        return (Client){true, true, true, true, true, true, true, true, true, true, true, true};
    const json_t *text = json_object_get(capabilities, "textDocument");
    const json_t *workspace = json_object_get(capabilities, "workspace");
    const json_t *signature = inner(text, "signatureHelp", "signatureInformation");
    return (Client){
        .nests_symbols = json_is_true(inner(text, "documentSymbol", "hierarchicalDocumentSymbolSupport")),
        .shows_related = json_is_true(inner(text, "publishDiagnostics", "relatedInformation")),
        .takes_actions = json_is_object(inner(text, "codeAction", "codeActionLiteralSupport")),
        .prefers_actions = json_is_true(inner(text, "codeAction", "isPreferredSupport")),
        .has_markdown_hovers = client_lists(inner(text, "hover", "contentFormat"), "markdown"),
        .has_markdown_completions = client_lists(
            json_object_get(inner(text, "completion", "completionItem"), "documentationFormat"), "markdown"),
        .knows_later_symbols =
            json_is_array(json_object_get(inner(text, "documentSymbol", "symbolKind"), "valueSet")),
        .knows_later_completions =
            json_is_array(json_object_get(inner(text, "completion", "completionItemKind"), "valueSet")),
        .has_markdown_signatures =
            client_lists(json_object_get(signature, "documentationFormat"), "markdown"),
        .takes_label_offsets = json_is_true(inner(signature, "parameterInformation", "labelOffsetSupport")),
        .prepares_renames = json_is_true(inner(text, "rename", "prepareSupport")),
        .knows_later_workspace_symbols =
            json_is_array(json_object_get(inner(workspace, "symbol", "symbolKind"), "valueSet")),
        .refreshes_hints = json_is_true(inner(workspace, "inlayHint", "refreshSupport")),
    };
}
