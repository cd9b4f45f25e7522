interface Order { id: string; total: number; status: Status; items: Item[]; note?: string }
type Item = { sku: string; quantity: number; price: number };
enum Status { Open, Paid = 'paid', Closed = 'closed' }
type Summary = Record<string, { count: number; sum: number }>;

class Ledger<T extends { id: string }> {
  private rows = new Map<string, T>();
  constructor(public readonly name: string, private limit: number = 100) {}
  add(row: T): this {
    if (this.rows.size >= this.limit) throw new Error(`${this.name} is full`);
    this.rows.set(row.id, row);
    return this;
  }
  find(test: (row: T) => boolean): T | undefined {
    return [...this.rows.values()].find(test);
  }
  get all(): T[] {
    return Array.from(this.rows.values());
  }
}

function groupBy<T, K extends string>(rows: T[], key: (row: T) => K): Record<K, T[]> {
  const groups = {} as Record<K, T[]>;
  for (const row of rows) (groups[key(row)] ??= []).push(row);
  return groups;
}

const totalOf = (items: Item[]): number => items.reduce((sum: number, item: Item) => sum + item.quantity * item.price, 0);

async function load(count: number): Promise<Order[]> {
  const orders: Order[] = [];
  for (let i = 0; i < count; i++) {
    const items: Item[] = [{ sku: `sku-${i}`, quantity: i + 1, price: 2.5 }];
    orders.push({ id: `o${i}`, total: totalOf(items), status: i % 2 ? Status.Paid : Status.Closed, items });
  }
  return orders;
}

const ledger = new Ledger<Order>('orders');
for (const order of await load(6)) ledger.add(order);
const summary: Summary = {};
for (const [status, rows] of Object.entries(groupBy(ledger.all, (order) => String(order.status)))) {
  summary[status] = { count: rows.length, sum: rows.reduce((sum, row) => sum + row.total, 0) };
}
const largest = ledger.find((order): boolean => order.total > 10)!;
try {
  console.log(JSON.stringify(summary), largest.id);
} catch (error: unknown) {
  console.error((error as Error).message);
}
