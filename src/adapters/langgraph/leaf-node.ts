import type { Json, JsonObject } from '../../model/types.ts'
import type { Leaf } from './events.ts'

/** A value that is stored whole. It stays as it was read until its text is needed, which only a writer does. */
export class LeafNode {
  readonly isBase64: boolean
  /** About the length of its text. */
  readonly weight: number
  #json: Json | undefined
  #text: string | undefined

  constructor({ json = null, base64 }: Leaf) {
    this.isBase64 = base64 !== undefined
    this.weight = base64?.length ?? weightOf(json)
    this.#json = json
    this.#text = base64
  }

  /** What the serializer wrote, or the base64 of that if it is no JSON. */
  get text(): string {
    this.#text ??= JSON.stringify(this.#json)
    this.#json = undefined
    return this.#text
  }

  /** Shares no object with any other copy. */
  copy(): Json {
    return this.#json === undefined ? JSON.parse(this.text) : copyOf(this.#json)
  }
}

function weightOf(json: Json | undefined): number {
  if (typeof json === 'string') return json.length
  if (typeof json !== 'object' || json === null) return 8
  let weight = 16
  if (Array.isArray(json)) for (const item of json) weight += weightOf(item)
  else for (const key in json) weight += key.length + weightOf(json[key])
  return weight
}

/** Strings are shared, which makes this many times faster than `structuredClone`. */
function copyOf(json: Json): Json {
  if (typeof json !== 'object' || json === null) return json
  if (Array.isArray(json)) return json.map(copyOf)
  const copy: JsonObject = { ...json }
  for (const key in copy) if (typeof copy[key] === 'object') copy[key] = copyOf(copy[key])
  return copy
}
