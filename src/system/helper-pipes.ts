// The descriptors by which the helper knows its pipes to the host.

/** Calls to the keeper, the thread that holds the locks. When this pipe closes, the host is gone. */
export const CONTROL_PIPE = 3
/** Questions that a program asks the host, and blocks on. */
export const QUESTION_PIPE = 4
/** Each other thread has a pipe of its own, so that a commit passes through no other thread. */
export const FIRST_THREAD_PIPE = 5
