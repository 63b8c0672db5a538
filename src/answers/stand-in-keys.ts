const KEYS = ['ANTHROPIC_API_KEY', 'OPENAI_API_KEY', 'GEMINI_API_KEY', 'GOOGLE_GENERATIVE_AI_API_KEY']

/** Stand-ins for the credentials that `env` lacks. SDKs refuse to start without a key, and replay needs none. */
export function standInKeys(env: NodeJS.ProcessEnv): Record<string, string> {
  const aws = env.AWS_ACCESS_KEY_ID ? [] : ['AWS_ACCESS_KEY_ID', 'AWS_SECRET_ACCESS_KEY']
  return Object.fromEntries([...KEYS.filter((name) => !env[name]), ...aws].map((name) => [name, 'replay']))
}
