#!/bin/sh
# Sets an editor up for Cinch, for the current user. docs/editors.md says what each one needs.
set -eu

here=$(cd "$(dirname "$0")" && pwd)
config=${XDG_CONFIG_HOME:-$HOME/.config}
data=${XDG_DATA_HOME:-$HOME/.local/share}

need() {
    for program; do
        command -v "$program" > /dev/null || { echo "install.sh: this needs \`$program\` on the path" >&2; exit 1; }
    done
}

copy() {
    mkdir -p "$2"
    cp -R "$here/$1/." "$2"
}

generate_grammar() {
    need tree-sitter node
    grammar=$data/cinch/tree-sitter
    copy tree-sitter "$grammar"
    (cd "$grammar" && tree-sitter generate --abi 14)
}

neovim() {
    copy neovim "$data/nvim/site/pack/cinch/start/cinch"
}

helix() {
    generate_grammar
    copy tree-sitter/queries "$config/helix/runtime/queries/cinch"
    mkdir -p "$config/helix/runtime/grammars"
    tree-sitter build --output "$config/helix/runtime/grammars/cinch.so" "$grammar"
    languages=$config/helix/languages.toml
    grep -qs 'language-server\.cinch' "$languages" || { echo; cat "$here/helix/languages.toml"; } >> "$languages"
}

# Zed takes a grammar only from a commit.
zed() {
    need git
    generate_grammar
    git -C "$grammar" init --quiet
    git -C "$grammar" add --all
    git -C "$grammar" -c user.name=cinch -c user.email= commit --quiet --allow-empty --message "Generate the parser"
    extension=$data/cinch/zed
    copy zed "$extension"
    copy tree-sitter/queries "$extension/languages/cinch"
    printf '\n[grammars.cinch]\nrepository = "file://%s"\ncommit = "%s"\n' \
        "$(printf %s "$grammar" | sed 's/%/%25/g; s/ /%20/g; s/"/%22/g; s/\\/%5C/g')" \
        "$(git -C "$grammar" rev-parse HEAD)" >> "$extension/extension.toml"
    echo "In Zed, run \"zed: install dev extension\" and choose $extension"
}

vscode() {
    need npm
    extension=$data/cinch/vscode
    copy vscode "$extension"
    (cd "$extension" && npm install --silent --omit=dev)
    echo "In VS Code, run \"Developer: Install Extension from Location\" and choose $extension"
}

case ${1:-} in
    neovim | helix | zed | vscode) "$1" ;;
    *) echo "usage: $0 neovim | helix | zed | vscode" >&2; exit 2 ;;
esac
