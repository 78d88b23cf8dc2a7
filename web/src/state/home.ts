import { create } from "zustand";

/** The person's home folder, which paths show as `~`. Empty until the shell has told it. */
export const useHome = create<string>(() => "");
