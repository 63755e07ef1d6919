/** Keeps the values that were put last, up to a total weight. The very last one stays, whatever it weighs. */
export class Recent<Value> {
  readonly #entries = new Map<string, { value: Value; weight: number }>()
  #room: number

  constructor(maxWeight: number) {
    this.#room = maxWeight
  }

  /** Removes a value and returns it. */
  take(key: string): Value | undefined {
    const entry = this.#entries.get(key)
    this.#entries.delete(key)
    this.#room += entry?.weight ?? 0
    return entry?.value
  }

  put(key: string, value: Value, weight: number): void {
    this.take(key)
    for (const oldest of this.#entries.keys()) {
      if (this.#room >= weight) break
      this.take(oldest)
    }
    this.#entries.set(key, { value, weight })
    this.#room -= weight
  }
}
