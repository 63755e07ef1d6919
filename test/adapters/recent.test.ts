import { expect, test } from 'vitest'
import { Recent } from '../../src/adapters/shared/recent.ts'

test('what was used longest ago is forgotten first', () => {
  const recent = new Recent(10)
  for (const key of ['a', 'b', 'a', 'c']) recent.put(key, key, 4)
  expect(['a', 'b', 'c'].map((key) => recent.take(key))).toEqual(['a', undefined, 'c'])
})

test('a value over the limit stays only until the next one', () => {
  const recent = new Recent(10)
  recent.put('big', 1, 99)
  expect(recent.take('big')).toBe(1)
  recent.put('big', 1, 99)
  recent.put('small', 2, 1)
  expect([recent.take('big'), recent.take('small')]).toEqual([undefined, 2])
})
