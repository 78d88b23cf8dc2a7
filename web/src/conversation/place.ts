import { createContext } from "react";

/** The session that rows belong to, and the folder that their paths are shown from. */
export const Place = createContext({ session: "", cwd: "" });
