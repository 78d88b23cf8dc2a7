//! Pushes a branch, and reaches its pull request through the person's `gh`.
