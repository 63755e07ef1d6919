export interface BackendOptions {
  readOnly: boolean
  /** The longest wait for a lock or a server. */
  timeoutMs: number
}
