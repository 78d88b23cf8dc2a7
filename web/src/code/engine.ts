// The highlighting engine alone. Importing it by name here leaves the library's bundled grammars out of the chunk.

import { createLowlight } from "lowlight";

export const lowlight = createLowlight();
