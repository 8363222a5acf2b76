"""Jobs with `by`, and predictions from them: one run for each label of a column.

A batch's first attempt only splits its rows into groups. The job then stays `running`, with no slot, while its
portions pass through the queue as rows of the jobs table that no client sees. An attempt at a portion runs its next
groups for about a second, stores them in one file, and queues the rest again. So a batch takes turns like any other
jobs, and a crash loses about a second.

grouping    which rows each group has (in a checker or a slot)
running     splitting a batch, and running a portion (in a slot)
outcomes    what is kept of each group's result, and the batch's result from those
records     the queries
listing     a page of groups, with the troubled ones first
"""
