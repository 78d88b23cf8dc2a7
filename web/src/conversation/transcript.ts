import { createRef } from "react";

/** The transcript on screen, for the composer, which scrolls it without taking the focus. */
export const transcript = createRef<{ toLatest: () => void; turnPage: (pages: number) => void }>();
