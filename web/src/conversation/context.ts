import { createContext } from "react";

/** The session that rows belong to, the folder that their paths are shown from, and whether it is a worker. */
export const RowContext = createContext({ session: "", cwd: "", worker: false });
