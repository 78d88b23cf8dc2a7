/* The ABI of a Horon plugin: export these two functions from a shared library. See docs/plugins.md.
 *
 * A frame is one JSON object, in UTF-8, that ends in NUL.
 *
 *   {"type":"start","config":{...},"data_dir":"...","cache_dir":"..."}
 *       -> {"tools":[{"name":"...","description":"...","parameters":{JSON Schema}}]}
 *   {"type":"call","tool":"...","arguments":{...},"cwd":"..."}
 *       -> {"text":"..."}
 *
 * Any frame may be answered with {"error":"..."}, and one of an unknown type must be. Both sides ignore fields that
 * they do not know. */

#ifndef HORON_PLUGIN_H
#define HORON_PLUGIN_H

#include <stdint.h>

#define HORON_PLUGIN_ABI 1

#ifdef _WIN32
#define HORON_EXPORT __declspec(dllexport)
#else
#define HORON_EXPORT __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Takes a copy of `frame`, which stays the plugin's to free. */
typedef void (*horon_reply)(void *context, const char *frame);

/* Returns HORON_PLUGIN_ABI. */
HORON_EXPORT uint32_t horon_plugin_abi(void);

/* Answers `frame` by calling reply(context, answer) once, before it returns; no argument may be used after that.
 * Frames come one at a time, always on the same thread. No exception may leave this function. */
HORON_EXPORT void horon_plugin_handle(const char *frame, horon_reply reply, void *context);

#ifdef __cplusplus
}
#endif

#endif
