// Keeps the page above the on-screen keyboard. Android shrinks the page by itself; iOS lays the keyboard over it.

export function avoidKeyboard(): void {
  const viewport = visualViewport;
  if (!viewport) return;
  const fit = () => {
    // Zooming in also makes the visible part smaller, and must move nothing.
    if (viewport.scale > 1.01) return;
    const root = document.documentElement;
    const covered = Math.max(0, Math.round(root.clientHeight - viewport.height));
    root.style.setProperty("--keyboard", `${covered}px`);
    if (covered > 0) scrollTo(0, 0);
  };
  viewport.addEventListener("resize", fit);
  viewport.addEventListener("scroll", fit);
}
