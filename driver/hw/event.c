// SPDX-License-Identifier: GPL-2.0
/* Interrupt vectors and their event rings. */

#include <linux/dma-mapping.h>
#include <linux/interrupt.h>
#include <linux/irq.h>
#include <linux/sched/isolation.h>

#include "event.h"

#define ILKN_EVENTS		1024
#define ILKN_EVENT_BYTES	(ILKN_EVENTS * sizeof(__le32))

/**
 * struct ilkn_vector - an interrupt vector and its event ring
 * @hw: the card
 * @index: the vector's number
 * @cpu: where it was placed at its first start, or -1
 * @events: the ring
 * @dma: its bus address
 * @lock: protects the next three
 * @consumed: events taken from the ring, ever
 * @acked: how many of them the card has been told of
 * @pending: an event was already waiting at the last poll
 * @name: for /proc/interrupts
 */
struct ilkn_vector {
	struct ilkn_hw *hw;
	unsigned int index;
	int cpu;
	__le32 *events;
	dma_addr_t dma;
	spinlock_t lock;	/* taken in the interrupt handler */
	u32 consumed;
	u32 acked;
	bool pending;
	char name[32];
};

static u32 ilkn_vector_base(const struct ilkn_vector *vector)
{
	return ILKN_VECTOR_BASE + vector->index * ILKN_VECTOR_STRIDE;
}

static bool ilkn_event_peek(const struct ilkn_vector *vector, u32 *event)
{
	bool phase = !(vector->consumed & ILKN_EVENTS);

	*event = le32_to_cpu(READ_ONCE(vector->events[vector->consumed % ILKN_EVENTS]));
	return !!(*event & ILKN_EVENT_PHASE) == phase;
}

static void ilkn_event_dispatch(struct ilkn_hw *hw, u32 event)
{
	u32 queue = FIELD_GET(ILKN_EVENT_QUEUE, event);

	switch (FIELD_GET(ILKN_EVENT_TYPE, event)) {
	case ILKN_EVENT_TYPE_QUEUE:
		if (queue < ilkn_caps_all_queues(&hw->caps))
			hw->ops->queue_event(hw, queue);
		else
			ilkn_hw_fault(hw, "an event names a queue that does not exist");
		break;
	case ILKN_EVENT_TYPE_LINK:
		hw->ops->link_event(hw);
		break;
	case ILKN_EVENT_TYPE_TEST:
		complete(&hw->test_event);
		break;
	}
}

static bool ilkn_events_consume(struct ilkn_vector *vector)
{
	struct ilkn_hw *hw = vector->hw;
	unsigned int count, ack_batch;
	u32 event;

	lockdep_assert_held(&vector->lock);

	for (count = 0; count < ILKN_EVENTS && ilkn_event_peek(vector, &event); count++) {
		/* The head word that the event announces is read after it */
		dma_rmb();
		vector->consumed++;
		ilkn_event_dispatch(hw, event);
	}
	vector->pending = false;

	/* INTx stays asserted until it is told; messages only need room */
	ack_batch = pci_dev_msi_enabled(hw->pdev) ? ILKN_EVENTS / 4 : 1;
	if (vector->consumed - vector->acked >= ack_batch) {
		vector->acked = vector->consumed;
		ilkn_write(hw, ilkn_vector_base(vector) + ILKN_VECTOR_REG_ACK,
			   vector->acked & U16_MAX);
	}
	return count;
}

static irqreturn_t ilkn_interrupt(int irq, void *data)
{
	struct ilkn_vector *vector = data;
	bool ours;

	spin_lock(&vector->lock);
	ours = ilkn_events_consume(vector);
	spin_unlock(&vector->lock);

	/* The core bears with the odd empty message, and cuts off a storm of them */
	return IRQ_RETVAL(ours);
}

unsigned int ilkn_events_poll(struct ilkn_hw *hw)
{
	unsigned int i, lost = 0;
	u32 event;

	for (i = 0; i < hw->num_vectors; i++) {
		struct ilkn_vector *vector = &hw->vectors[i];

		/* Enabling them again runs the NAPI polls scheduled here */
		local_bh_disable();
		spin_lock_irq(&vector->lock);
		if (vector->pending) {
			ilkn_events_consume(vector);
			lost++;
		} else {
			vector->pending = ilkn_event_peek(vector, &event);
		}
		spin_unlock_irq(&vector->lock);
		local_bh_enable();
	}
	return lost;
}

/* Those of the card's node, if it has any */
static u32 ilkn_events_near_cpus(struct ilkn_hw *hw)
{
	int node = dev_to_node(&hw->pdev->dev);

	return (node == NUMA_NO_NODE ? 0 : cpumask_weight(cpumask_of_node(node))) ?:
	       num_online_cpus();
}

/* Of the CPUs that the kernel gives interrupts to, those that are not isolated */
static bool ilkn_cpu_may_serve(int cpu, int irq)
{
	bool may;

	rcu_read_lock();
	may = cpumask_test_cpu(cpu, irq_get_affinity_mask(irq)) &&
	      housekeeping_cpu(cpu, HK_TYPE_DOMAIN) && housekeeping_cpu(cpu, HK_TYPE_MANAGED_IRQ);
	rcu_read_unlock();
	return may;
}

/*
 * Returns the @nth such CPU, counting round, or -1. A new interrupt's mask is
 * already irqaffinity=, narrowed to the card's node.
 */
static int ilkn_choose_cpu(int irq, unsigned int nth)
{
	unsigned int count = 0;
	int cpu;

	for_each_online_cpu(cpu)
		count += ilkn_cpu_may_serve(cpu, irq);
	if (!count)
		return -1;

	nth %= count;
	for_each_online_cpu(cpu)
		if (ilkn_cpu_may_serve(cpu, irq) && !nth--)
			return cpu;
	return -1;
}

static void ilkn_vector_place(struct ilkn_vector *vector, int irq, unsigned int first_cpu)
{
	/* A reset must not undo the administrator's choice */
	if (vector->cpu >= 0) {
		irq_update_affinity_hint(irq, cpumask_of(vector->cpu));
		return;
	}

	vector->cpu = ilkn_choose_cpu(irq, first_cpu + vector->index);
	if (vector->cpu >= 0)
		irq_set_affinity_and_hint(irq, cpumask_of(vector->cpu));
}

static int ilkn_vector_start(struct ilkn_vector *vector, unsigned int first_cpu)
{
	struct ilkn_hw *hw = vector->hw;
	int irq = pci_irq_vector(hw->pdev, vector->index);
	u32 base = ilkn_vector_base(vector);
	int err;

	memset(vector->events, 0, ILKN_EVENT_BYTES);
	vector->consumed = 0;
	vector->acked = 0;
	vector->pending = false;

	err = request_irq(irq, ilkn_interrupt, pci_dev_msi_enabled(hw->pdev) ? 0 : IRQF_SHARED,
			  vector->name, vector);
	if (err) {
		ilkn_err(hw, "cannot get interrupt %d: %pe\n", irq, ERR_PTR(err));
		return err;
	}
	if (hw->pdev->msix_enabled)
		ilkn_vector_place(vector, irq, first_cpu);

	ilkn_write64(hw, base + ILKN_VECTOR_REG_ADDR, vector->dma);
	ilkn_write(hw, base + ILKN_VECTOR_REG_SIZE, ILKN_EVENTS);
	ilkn_write(hw, base + ILKN_VECTOR_REG_CONTROL, ILKN_VECTOR_ENABLE);
	return 0;
}

static void ilkn_vector_release_irq(struct ilkn_vector *vector)
{
	u32 control = ilkn_vector_base(vector) + ILKN_VECTOR_REG_CONTROL;
	struct ilkn_hw *hw = vector->hw;
	int irq;

	irq = pci_irq_vector(hw->pdev, vector->index);
	/* INTx must have fallen before its handler goes */
	if (ilkn_hw_faulted(hw))
		ilkn_read(hw, control);
	else if (ilkn_wait_clear(hw, control, ILKN_VECTOR_ENABLE))
		ilkn_hw_fault(hw, "an event ring does not stop");
	if (hw->pdev->msix_enabled)
		irq_update_affinity_hint(irq, NULL);
	free_irq(irq, vector);
}

static void ilkn_vectors_stop(struct ilkn_hw *hw, unsigned int count)
{
	unsigned int i;

	for (i = 0; i < count; i++)
		ilkn_write(hw, ilkn_vector_base(&hw->vectors[i]) + ILKN_VECTOR_REG_CONTROL, 0);
	for (i = 0; i < count; i++)
		ilkn_vector_release_irq(&hw->vectors[i]);
}

int ilkn_events_start(struct ilkn_hw *hw, unsigned int first_cpu)
{
	unsigned int i;
	int err;

	for (i = 0; i < hw->num_vectors; i++) {
		err = ilkn_vector_start(&hw->vectors[i], first_cpu);
		if (err) {
			ilkn_vectors_stop(hw, i);
			return err;
		}
	}
	return 0;
}

void ilkn_events_stop(struct ilkn_hw *hw)
{
	ilkn_vectors_stop(hw, hw->num_vectors);
}

int ilkn_events_cpu(const struct ilkn_hw *hw, unsigned int vector)
{
	return hw->vectors[vector].cpu;
}

int ilkn_events_alloc(struct ilkn_hw *hw, unsigned int port)
{
	u32 wanted = min3(hw->caps.vectors, ilkn_caps_all_queues(&hw->caps),
			  ilkn_events_near_cpus(hw));
	struct pci_dev *pdev = hw->pdev;
	int count;

	count = pci_alloc_irq_vectors(pdev, 1, wanted, PCI_IRQ_ALL_TYPES);
	if (count < 0) {
		ilkn_err(hw, "cannot get any interrupt: %pe\n", ERR_PTR(count));
		return count;
	}

	hw->vectors = kcalloc_node(count, sizeof(*hw->vectors), GFP_KERNEL,
				   dev_to_node(&pdev->dev));
	if (!hw->vectors)
		goto err_free;

	while (hw->num_vectors < count) {
		struct ilkn_vector *vector = &hw->vectors[hw->num_vectors];

		vector->events = dma_alloc_coherent(&pdev->dev, ILKN_EVENT_BYTES, &vector->dma,
						    GFP_KERNEL);
		if (!vector->events)
			goto err_free;
		vector->hw = hw;
		vector->index = hw->num_vectors++;
		vector->cpu = -1;
		spin_lock_init(&vector->lock);
		snprintf(vector->name, sizeof(vector->name), "ilkn%u-%u", port, vector->index);
	}
	return 0;

err_free:
	ilkn_events_free(hw);
	return -ENOMEM;
}

void ilkn_events_free(struct ilkn_hw *hw)
{
	while (hw->num_vectors) {
		struct ilkn_vector *vector = &hw->vectors[--hw->num_vectors];

		dma_free_coherent(&hw->pdev->dev, ILKN_EVENT_BYTES, vector->events, vector->dma);
	}
	kfree(hw->vectors);
	pci_free_irq_vectors(hw->pdev);
}
