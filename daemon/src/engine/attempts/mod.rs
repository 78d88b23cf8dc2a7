//! Attempts at one prompt, each in a worktree.
