// Seeded changes to valid input, which reach further into a parser than noise does.

const ODD_BYTES = [0, 1, 0x0a, 0x22, 0x5b, 0x5c, 0x7f, 0x80, 0xff]
const ODD_RUNS = ['ffffffffffffff0f', 'ffffffffffffffffffff01', '28b52ffd', '502a4d18', '000000000000']
const ODD_NUMBERS = [-1, 0, 1, 0.5, 255, 2 ** 31, 2 ** 40, 2 ** 53 - 1, 2 ** 53, -(2 ** 53), 1e308]
const ODD_VALUES = [...ODD_NUMBERS, null, true, '', '\0', '\ud800', 'text-chunks', [], [[]], [3, 1], [0, 2 ** 40], {}]

/** Now and then nothing changes, which shows that the input is sound to begin with. */
export function mutateBytes(original, { below, pick }) {
  let bytes = original
  for (let edits = Math.ceil(below(31) / 10); edits > 0 && bytes.length > 0; edits--) {
    const [at, from] = [below(bytes.length), below(bytes.length)]
    const [removed, added] = pick([
      () => [1, [bytes[at] ^ (1 << below(8))]],
      () => [1, [bytes[at] + pick([1, -1])]],
      () => [1, [pick(ODD_BYTES)]],
      () => [1, [below(256)]],
      () => [below(9), Buffer.from(pick(ODD_RUNS), 'hex')],
      () => [below(16), bytes.subarray(from, from + below(16))],
      () => [below(bytes.length), []],
    ])()
    bytes = Buffer.concat([bytes.subarray(0, at), Buffer.from(added), bytes.subarray(at + removed)])
  }
  return bytes
}

/** Replaces, removes or adds members somewhere in a copy of a JSON value. */
export function mutateJson(original, { below, pick }) {
  const copy = structuredClone(original)
  const containersIn = (value) =>
    typeof value === 'object' && value !== null ? [value, ...Object.values(value).flatMap(containersIn)] : []
  for (let edits = 1 + below(2); edits > 0; edits--) {
    const container = pick(containersIn(copy))
    const key = pick([...Object.keys(container), Array.isArray(container) ? container.length : 'seq'])
    const value = pick([undefined, pick(ODD_NUMBERS), structuredClone(pick(ODD_VALUES))])
    if (value === undefined && Array.isArray(container)) container.splice(key, 1)
    else container[key] = value
  }
  return copy
}
