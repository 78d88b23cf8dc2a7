/* Code that an ordinary turn never runs is laid out apart from the rest. The kernel maps a program 64 kB at a time, so
   such code would otherwise be paged in with its neighbours. A pattern is part of a function's mangled name. One that
   matches too much or too little costs memory and nothing else. */
SECTIONS {
  .text.seldom : {
    /* The conversation at a terminal. */
    *(.text.*cli*conversation* .text.*cli*draw* .text.*cli*input* .text.*cli*questions* .text.*cli*screen*)
    *(.text.*cli*transcript* .text.*crossterm* .text.*nucleo* .text.*pulldown_cmark* .text.*ratatui* .text.*syntect*)
    /* Editors, MCP and schemas. */
    *(.text.*agent_client_protocol* .text.*cli*acp*)
    *(.text.*rmcp*)
    *(.text.*jsonschema* .text.*referencing* .text.*fancy_regex*)
    /* Documents, images and web pages. */
    *(.text.*lopdf* .text.*zune_jpeg* .text.*image_webp* .text.*html5ever* .text.*htmd*)
    /* The keychain. */
    *(.text.*zbus* .text.*zvariant* .text.*secret_service*)
    /* Other devices, sync, and other agents' files. */
    *(.text.*host*remote* .text.*host*cloud* .text.*import*)
  }
} INSERT AFTER .text;
