// Makes shop.db afresh. Only recording needs it.
import { fileURLToPath } from 'node:url'
import sqlite from 'node-sqlite3-wasm'

const database = new sqlite.Database(fileURLToPath(new URL('shop.db', import.meta.url)))
database.exec(`
  DROP TABLE IF EXISTS orders;
  CREATE TABLE orders (id TEXT PRIMARY KEY, item TEXT, cents INTEGER, refunded_cents INTEGER);
  INSERT INTO orders VALUES ('A-1001', 'mug', 4200, 0), ('A-1002', 'teapot', 8900, 8900);
`)
database.close()
