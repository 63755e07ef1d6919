export const MiB = 1024 * 1024

/** One event, as JSON in UTF-8. */
export const MAX_EVENT_BYTES = 64 * MiB
/** Arrays and objects inside one another, in one field of an event, header or summary. */
export const MAX_DEPTH = 256
/** An id or an event type, in UTF-8. */
export const MAX_NAME_BYTES = 512
/** A header or a summary, as JSON in UTF-8. */
export const MAX_HEADER_BYTES = MiB
