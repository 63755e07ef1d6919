import { defineConfig } from 'vitest/config'

// These tests install the real dsh and start it many times: `npm run test:dsh`.
export default defineConfig({
  test: {
    include: ['test/dsh/*.slow.ts'],
    globalSetup: ['test/support/postgres/global-setup.ts', 'test/dsh/global-setup.ts'],
    // The timeout only catches a hang.
    testTimeout: 300_000,
  },
})
