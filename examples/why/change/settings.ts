export const model = 'claude-haiku-4-5'
export const lookupDescription = 'Finds an order by its number, with its items and prices.'
