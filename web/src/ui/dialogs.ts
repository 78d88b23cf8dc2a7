import { create } from "zustand";

/** How to close each dialog that is open, the topmost last. A phone's back gesture needs it. */
export const useDialogs = create<{ close(): void }[]>(() => []);
