// `cinch man` and `cinch completions`: the tables of commands and flags, for other programs to read.
#include "cli/cli.h"

#include <stdio.h>
#include <string.h>

#define EACH_COMMAND(command) \
    for (const Command *command = command_at(0); command; command = command_at(command - command_at(0) + 1))
#define EACH_FLAG(flag, command) for (const Flag *flag = nullptr; (flag = flag_after(flag, command));)

// Prints `mark` before each of the `special` characters.
static void print_escaped(const char *text, const char *special, const char *mark) {
    for (; *text; text++)
        printf("%s%c", strchr(special, *text) ? mark : "", *text);
}

// The manual page

static void print_roff(const char *text) {
    print_escaped(text, "-", "\\");
}

static void print_man_command(const Command *command) {
    printf(".TP\n\\fBcinch %s\\fR ", command->name);
    print_roff(command->operands);
    fputs("\nTo ", stdout);
    print_roff(command->summary);
    puts(".");
}

static void print_man_flag(const Flag *flag) {
    fputs(".TP\n", stdout);
    if (flag->letter) printf("\\fB\\-%c\\fR, ", flag->letter);
    fputs("\\fB\\-\\-", stdout);
    print_roff(flag->name);
    printf("\\fR \\fI%s\\fR\n\\&", flag->value ? flag->value : "");
    print_roff(flag->help);
    const char *separator = "\n.br\n(";
    EACH_COMMAND (command) {
        if (flag->group == FLAGS_ALWAYS || !(flag->group & command->groups)) continue;
        printf("%s%s", separator, command->name);
        separator = ", ";
    }
    puts(flag->group == FLAGS_ALWAYS ? "" : ")");
}

int run_man(Compilation *, const Request *) {
    puts(".TH CINCH 1 \"\" \"cinch " CINCH_VERSION "\"\n.nh\n.ad l\n"
         ".SH NAME\ncinch \\- compile, check and run Cinch programs\n"
         ".SH SYNOPSIS\n\\fBcinch\\fR \\fICOMMAND\\fR [\\fIFILE\\fR] [\\fIFLAGS\\fR]\n"
         ".SH DESCRIPTION\nCinch is a strict functional language for systems programming, with no garbage "
         "collector.\n"
         "\\fIFILE\\fR is the root module of a program.\n"
         "It may be left out in a project, which is a folder with a \\fI" PROJECT_FILE "\\fR.\n"
         ".SH COMMANDS");
    EACH_COMMAND (command)
        print_man_command(command);
    puts(".SH FLAGS\nEach is followed by the commands that take it.");
    EACH_FLAG (flag, nullptr)
        print_man_flag(flag);
    puts(".SH EXIT STATUS\n0 for success, 1 for errors in the program, and 2 for a wrong command.\n"
         "Once \\fBcinch run\\fR has started the program the status is the program's, and a trap is 70.\n"
         ".SH FILES\n.TP\n.I " BUILD_FOLDER "/\nA project's outputs, the caches and recorded profiles.\n"
         ".TP\n.I share/doc/cinch/\nThe manual, under the prefix at which Cinch is installed.");
    return STATUS_OK;
}

// Completions

// The words that a flag takes, with spaces between; null where it has no fixed choice.
static const char *choices_of(Arena *arena, const Flag *flag) {
    Buffer words = {.arena = arena};
    for (size_t i = 0; flag_choice(flag, i); i++)
        buffer_format(&words, "%s%s", i ? " " : "", flag_choice(flag, i));
    return words.bytes;
}

static void complete_bash(Arena *arena) {
    fputs("_cinch() {\n  local words='' word=$2 before=$3\n"
          "  if [[ $before == = ]]; then before=${COMP_WORDS[COMP_CWORD - 2]}; fi\n"
          "  if [[ $COMP_CWORD == 1 || ${COMP_WORDS[1]} == help ]]; then\n    words='help version",
          stdout);
    EACH_COMMAND (command)
        printf(" %s", command->name);
    puts("'\n  elif [[ $word == -* ]]; then\n    case ${COMP_WORDS[1]} in");
    EACH_COMMAND (command) {
        printf("      %s) words='", command->name);
        EACH_FLAG (flag, command)
            printf(" --%s", flag->name);
        puts("' ;;");
    }
    puts("    esac\n  else\n    case $before in");
    EACH_FLAG (flag, nullptr)
        if (choices_of(arena, flag))
            printf("      --%s) words='%s' ;;\n", flag->name, choices_of(arena, flag));
    puts("    esac\n  fi\n  mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n}\n"
         "complete -o default -F _cinch cinch");
}

static void print_zsh_flag(Arena *arena, const Flag *flag) {
    printf(" \\\n      \"*--%s%s[", flag->name, flag->value ? "=" : "");
    print_escaped(flag->help, "[]`\"$", "\\");
    const char *choices = choices_of(arena, flag);
    if (flag->value)
        printf("]:%s:%s\"", flag->value, choices ? arena_format(arena, "(%s)", choices) : "_files");
    else
        fputs("]\"", stdout);
}

static void complete_zsh(Arena *arena) {
    puts("#compdef cinch\nif ((CURRENT == 2)) || [[ $words[2] == help ]]; then\n  local -a commands=(help "
         "version");
    EACH_COMMAND (command) {
        printf("    \"%s:", command->name);
        print_escaped(command->summary, "`\"$", "\\");
        puts("\"");
    }
    puts("  )\n  _describe command commands\n  return\nfi\nshift words\n((CURRENT--))\ncase $words[1] in");
    EACH_COMMAND (command) {
        printf("  %s)\n    _arguments '*:file:_files'", command->name);
        EACH_FLAG (flag, command)
            print_zsh_flag(arena, flag);
        puts(" ;;");
    }
    puts("esac");
}

static void print_fish_description(const char *text) {
    fputs(" -d '", stdout);
    print_escaped(text, "'\\", "\\");
    puts("'");
}

static void complete_fish(Arena *arena) {
    EACH_COMMAND (command) {
        printf("complete -c cinch -f -n __fish_use_subcommand -a %s", command->name);
        print_fish_description(command->summary);
        EACH_FLAG (flag, command) {
            printf("complete -c cinch -n '__fish_seen_subcommand_from %s' -l %s", command->name, flag->name);
            if (flag->letter) printf(" -s %c", flag->letter);
            if (flag->value) fputs(" -r", stdout);
            if (choices_of(arena, flag)) printf(" -f -a '%s'", choices_of(arena, flag));
            print_fish_description(flag->help);
        }
    }
}

int run_completions(Compilation *compilation, const Request *request) {
    Arena *arena = compilation->context->arena;
    const char *shell = request->words.items[0];
    void (*complete)(Arena *) = strcmp(shell, "bash") == 0   ? complete_bash
                                : strcmp(shell, "zsh") == 0  ? complete_zsh
                                : strcmp(shell, "fish") == 0 ? complete_fish
                                                             : nullptr;
    if (complete)
        complete(arena);
    else
        complain(arena, "there are completions for bash, zsh and fish, but not for `%s`", shell);
    return complete ? STATUS_OK : STATUS_USAGE;
}
