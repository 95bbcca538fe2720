import { countByMonth } from "../lib/report";

test("counts dates by month", async () => {
  const dates = [new Date(2024, 0, 1), new Date(2024, 0, 9), new Date(2024, 1, 1)];
  expect(await countByMonth(dates)).toEqual(["2024-01: 2", "2024-02: 1"]);
});
