import { defineConfig } from 'vitest/config'

// These tests install the real dsh and start it many times: `npm run test:dsh`.
// The quick ones run again here, on every backend.
export default defineConfig({
  test: {
    include: ['test/dsh/*.slow.ts', 'test/dsh/{coordinator,handles,import}.test.ts'],
    provide: { isThorough: true },
    setupFiles: ['test/support/setup.ts'],
    globalSetup: ['test/support/postgres/global-setup.ts', 'test/dsh/global-setup.ts'],
    // The timeout only catches a hang.
    testTimeout: 300_000,
  },
})
