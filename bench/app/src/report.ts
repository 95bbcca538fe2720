import { format } from "date-fns";
import groupBy from "lodash-es/groupBy";
import { from, lastValueFrom, map, toArray } from "rxjs";

export function countByMonth(dates: Date[]): Promise<string[]> {
  const months: Record<string, Date[]> = groupBy(dates, (date: Date) => format(date, "yyyy-MM"));
  return lastValueFrom(from(Object.entries(months)).pipe(map(([month, days]) => `${month}: ${days.length}`), toArray()));
}
