/* An example plugin: notes that the model keeps from one session to the next.
 *
 *   cc -shared -fPIC -o ~/.horon-agent/plugins/notes.so notes.c
 *
 *   [plugins.notes]
 *   longest = 200   # the bytes that a note may take
 *
 * To need no library, it reads just enough JSON and keeps each note escaped, as it came. */

#include "horon_plugin.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char notebook[4096];
static long longest;

/* The closing quote of the string that opens at `at`. */
static const char *string_end(const char *at) {
    for (at++; *at != '"'; at++) at += *at == '\\';
    return at;
}

static int is(const char *value, const char *text) {
    size_t length = strlen(text);
    return value && *value == '"' && !strncmp(value + 1, text, length) && value[length + 1] == '"';
}

/* Where the value of an object's member begins, or NULL. */
static const char *member(const char *object, const char *name) {
    if (!object || *object != '{') return NULL;
    int depth = 0;
    for (const char *at = object + 1; depth >= 0; at++) {
        if (*at == '{') depth++;
        if (*at == '}') depth--;
        if (*at != '"') continue;
        const char *key = at;
        at = string_end(at);
        const char *colon = at + 1 + strspn(at + 1, " \t\r\n");
        if (depth == 0 && *colon == ':' && is(key, name)) return colon + 1 + strspn(colon + 1, " \t\r\n");
    }
    return NULL;
}

static const char *start(const char *frame) {
    const char *limit = member(member(frame, "config"), "longest");
    longest = limit ? strtol(limit, NULL, 10) : 1000;
    if (longest <= 0) return "{\"error\":\"longest must be a number above 0.\"}";

    const char *folder = member(frame, "data_dir"), *end = string_end(folder);
    if (end - folder + sizeof "/notes" > sizeof notebook) return "{\"error\":\"The data folder's path is too long.\"}";
    char *to = notebook;
    for (const char *at = folder + 1; at < end; at++) *to++ = *at == '\\' ? *++at : *at;
    strcpy(to, "/notes");

    return "{\"tools\":["
           "{\"name\":\"remember\",\"description\":\"Keep a note for later sessions.\",\"parameters\":"
           "{\"type\":\"object\",\"properties\":{\"note\":{\"type\":\"string\"}},\"required\":[\"note\"]}},"
           "{\"name\":\"recall\",\"description\":\"List the notes.\"}]}";
}

static const char *remember(const char *note) {
    if (!note || *note != '"') return "{\"error\":\"note must be text.\"}";
    long length = (long)(string_end(note) - note - 1);
    if (length > longest) return "{\"error\":\"That note is too long. Shorten it.\"}";
    FILE *file = fopen(notebook, "ab");
    if (!file) return "{\"error\":\"The notebook cannot be opened.\"}";
    int written = fprintf(file, "%.*s\\n", (int)length, note + 1);
    return fclose(file) || written < 0 ? "{\"error\":\"The note could not be saved.\"}" : "{\"text\":\"Noted.\"}";
}

static void recall(horon_reply reply, void *context) {
    FILE *file = fopen(notebook, "rb");
    if (!file) {
        reply(context, "{\"text\":\"There are no notes.\"}");
        return;
    }
    long size = fseek(file, 0, SEEK_END) ? -1 : ftell(file);
    char *answer = size < 0 ? NULL : malloc((size_t)size + sizeof "{\"text\":\"\"}");
    if (answer) {
        rewind(file);
        char *notes = answer + sprintf(answer, "{\"text\":\"");
        strcpy(notes + fread(notes, 1, (size_t)size, file), "\"}");
    }
    reply(context, answer ? answer : "{\"error\":\"The notebook cannot be read.\"}");
    free(answer);
    fclose(file);
}

uint32_t horon_plugin_abi(void) { return HORON_PLUGIN_ABI; }

void horon_plugin_handle(const char *frame, horon_reply reply, void *context) {
    const char *type = member(frame, "type"), *tool = member(frame, "tool");
    if (is(type, "start")) {
        reply(context, start(frame));
    } else if (is(type, "call") && is(tool, "remember")) {
        reply(context, remember(member(member(frame, "arguments"), "note")));
    } else if (is(type, "call") && is(tool, "recall")) {
        recall(reply, context);
    } else {
        reply(context, "{\"error\":\"This plugin does not know that frame.\"}");
    }
}
