import fc from 'fast-check'

const AWKWARD = ['\0', '\ud83d', '\ude00', '😀', '\u2028', '\ufeff', '\ufffd', '\n', '\r', '"', '\\', '中', ' ', 'a']

export const anyText = fc.oneof(
  fc.string(),
  fc.string({ unit: fc.constantFrom(...AWKWARD), maxLength: 6 }),
  fc.string({ unit: 'binary', maxLength: 6 }),
)

const anyKey = fc.oneof(fc.constantFrom('__proto__', 'constructor', 'toJSON', '', '0', '10', 'b', 'a', 'text'), anyText)

const anyTime = fc.oneof(
  fc.integer({ min: -50, max: 50 }).map((step) => 1_700_000_000_000 + step),
  fc.maxSafeInteger(),
  fc.constantFrom(0, -1, Number.MAX_SAFE_INTEGER, Number.MIN_SAFE_INTEGER),
)

// Adding 0 turns -0 into 0, as JSON does.
const anyNumber = fc.oneof(
  fc.integer(),
  anyTime,
  fc.double({ noNaN: true, noDefaultInfinity: true }).map((number) => number + 0),
)

/** `Object.fromEntries` makes `__proto__` an own key, as `JSON.parse` does. */
const objectOf = (value) => fc.array(fc.tuple(anyKey, value), { maxLength: 4 }).map(Object.fromEntries)

export const anyJson = fc.letrec((tie) => ({
  json: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(fc.constantFrom(null, true, false), anyNumber, anyText),
    fc.array(anyText, { maxLength: 40, size: 'max' }),
    fc.array(fc.oneof(fc.nat(300), anyTime), { maxLength: 40, size: 'max' }),
    fc.array(tie('json'), { maxLength: 4 }),
    objectOf(tie('json')),
  ),
})).json

function fieldsBeside(...reserved) {
  const likely = fc.dictionary(fc.constantFrom('ignorable', 'seq0', 'time0', 'type', 'delegationDepth'), anyJson, {
    maxKeys: 2,
  })
  return fc
    .oneof(fc.constant({}), objectOf(anyJson), likely)
    .map((fields) => Object.fromEntries(Object.entries(fields).filter(([key]) => !reserved.includes(key))))
}

const anyName = anyText.filter((text) => text !== '' && text.isWellFormed() && !text.includes('\0'))

/** Some are names that mean something to a file format. */
const anyType = fc.oneof(fc.constantFrom('note', 'assistant/chunk', 'text-chunks', 'session', 'turn/end'), anyName)

const anySources = fc.oneof(
  fc.array(fc.oneof(fc.nat(20), fc.maxSafeNat())),
  fc.tuple(fc.nat(), fc.nat(40)).map(([first, length]) => Array.from({ length }, (_, index) => first + index)),
)

const loneEvent = fc
  .tuple(
    fc.record(
      {
        type: anyType,
        time: anyTime,
        data: anyJson,
        sourceEventSeqs: anySources,
        surfaceOp: fc.constantFrom('append', { op: 'replace', start: 2, end: 1 }),
      },
      { requiredKeys: ['type', 'time', 'data'] },
    ),
    fieldsBeside('type', 'seq', 'time', 'data', 'sourceEventSeqs', 'surfaceOp'),
  )
  .map(([known, further]) => [{ ...known, ...further }])

/** Token deltas as dsh writes them, near misses of those, and another SDK's. */
const DELTAS = [
  (text) => ({ data: { turn: 1, step: 1, chunk: { type: 'text-delta', index: 0, text } } }),
  (text) => ({ data: { turn: 1, step: 1, chunk: { type: 'reasoning-delta', index: 1, text } } }),
  (text) => ({
    data: { turn: 1, step: 2, chunk: { type: 'tool-call-delta', index: 0, id: 'c', argumentsDelta: text } },
  }),
  (text) => ({ data: { step: 1, turn: 1, chunk: { text, index: 0, type: 'text-delta' } } }),
  (text) => ({ data: { turn: 1, step: 1, chunk: { type: 'text-delta', index: 0, text } }, ignorable: true }),
  (text) => ({ data: { turn: 1, step: 1, chunk: { type: 'text-delta', index: 0, text, length: text.length } } }),
  (text) => ({ type: 'delta', data: Object.fromEntries([['__proto__', [text]]]) }),
  (text) => ({ type: 'delta', data: text }),
]

const deltaRun = fc
  .tuple(fc.constantFrom(...DELTAS), fc.array(fc.tuple(anyText, anyTime), { minLength: 1, maxLength: 20, size: 'max' }))
  .map(([delta, members]) => members.map(([text, time]) => ({ type: 'assistant/chunk', time, ...delta(text) })))

export const anyLog = fc
  .array(fc.oneof(loneEvent, deltaRun), { maxLength: 12 })
  .map((runs) => runs.flat().map((event, seq) => ({ ...event, seq })))

/** Any log, cut into at least one batch. Some batches are empty. */
export const anyBatches = fc.tuple(anyLog, fc.array(fc.nat(12))).map(([log, sizes]) => [
  ...sizes.map((size, index) => {
    const from = sizes.slice(0, index).reduce((sum, earlier) => sum + earlier, 0)
    return log.slice(from, from + size)
  }),
  log.slice(sizes.reduce((sum, size) => sum + size, 0)),
])

/** A header without its id. */
export const anyHeaderFields = fc
  .tuple(
    fc.record(
      {
        version: fc.oneof(fc.nat(5), fc.maxSafeNat()),
        createdAt: anyTime,
        cwd: anyText,
        parentSession: anyName,
        vocabulary: anyText,
      },
      { requiredKeys: ['version', 'createdAt'] },
    ),
    fieldsBeside('id', 'version', 'createdAt', 'cwd', 'parentSession', 'vocabulary'),
  )
  .map(([known, further]) => ({ ...known, ...further }))
