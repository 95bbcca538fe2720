# needs: python3
python3 -c 'import asyncio; print(asyncio.run(asyncio.to_thread(str, "done")))'
